import sys

from glossary_rag.cli import main

sys.exit(main())
