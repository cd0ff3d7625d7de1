import sys

from . import launch

if len(sys.argv) < 2:
    sys.exit("usage: python -m zksim.adapter (SCRIPT | -m MODULE) [ARGUMENTS]")
launch(sys.argv[1:])
