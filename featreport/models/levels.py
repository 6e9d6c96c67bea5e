"""The levels that the user's model knows, where it remembers them."""

from .users import UsersModel

unseen_rows = UsersModel.unseen_rows
