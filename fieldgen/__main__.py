from fieldgen.cli import main

main()
