from sqlsplit.command.main import main

raise SystemExit(main())
