from round_manager.cli import main

main()
