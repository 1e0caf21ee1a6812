from memaccept.cli import main

main()
