from types import SimpleNamespace

import pytest

from featreport import hookimpl
from featreport.registry import discover
from featreport.testing import check_plugin


@pytest.mark.filterwarnings("ignore:.* was not checked")
def test_the_built_ins_keep_the_contract():
    """As one plugin, so that they share the studies and their models."""
    entries = [entry for entry in discover().entries if entry.package == "featreport"]
    methods, summaries = ([entry.method for entry in entries if entry.is_summary == kind] for kind in (False, True))
    check_plugin(
        SimpleNamespace(featreport_methods=hookimpl(lambda: methods), featreport_summaries=hookimpl(lambda: summaries))
    )
