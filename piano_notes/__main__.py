from piano_notes.cli import main

raise SystemExit(main())
