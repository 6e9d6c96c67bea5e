"""Fail if a PDF claims to be PDF/A and veraPDF finds that it is not. The first PDF must make the claim.

Usage: python .ci/check_pdfa.py REPORT.pdf [OTHER.pdf ...]
"""

import subprocess
import sys

from pypdf import PdfReader


def claims_pdfa(path: str) -> bool:
    """Whether the file's metadata name a part of the PDF/A standard."""
    metadata = PdfReader(path).xmp_metadata
    return bool(metadata and metadata.pdfaid_part)


def main() -> None:
    """Check the files named on the command line."""
    paths = sys.argv[1:]
    if not paths:
        sys.exit(__doc__)
    claiming = [path for path in paths if claims_pdfa(path)]
    if paths[0] not in claiming:
        sys.exit(f"{paths[0]} does not claim to be PDF/A.")
    for path in paths:
        if path not in claiming:
            print(f"{path} does not claim to be PDF/A.")
    command = ["verapdf", "--flavour", "3u", "--format", "text", "--verbose", *claiming]
    sys.exit(subprocess.run(command, check=False).returncode)


if __name__ == "__main__":
    main()
