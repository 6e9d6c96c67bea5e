"""Sets a command's flags so that they can be copied from the page as they must be typed."""

import re
import shlex

from .fonts import width

# Ems. The narrowest text that holds a flag is a finding's, in a PDF with the default margins.
LINE = 50


def shell_lines(flags: str) -> list[str]:
    """The flags in lines that fit a page, each but the last ended by a backslash.

    A line that the PDF engine broke by itself would be copied with a line break, where a shell ends the command.
    """
    lines = [""]
    for word in shlex.split(flags):
        # A shell joins quoted pieces that touch, so a word too long for any line goes in pieces.
        pieces = [word] if width(shlex.quote(word), 1) < LINE else re.findall(r"(?s).{1,16}", word)
        for piece in map(shlex.quote, pieces):
            if width(lines[-1] + piece, 1) > LINE:
                lines[-1] += "\\"
                lines.append("")
            lines[-1] += piece
        lines[-1] += " "
    lines[-1] = lines[-1].rstrip()
    return lines
