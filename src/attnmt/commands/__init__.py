"""One module per subcommand. Heavy imports wait inside `run`, so that --help is quick."""
