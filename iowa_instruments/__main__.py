from iowa_instruments.cli import main

raise SystemExit(main())
