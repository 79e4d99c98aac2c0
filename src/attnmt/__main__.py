from attnmt.cli import main

main()
