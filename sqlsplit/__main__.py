import sys

from sqlsplit.command.main import main

sys.exit(main())
