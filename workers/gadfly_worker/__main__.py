from gadfly_worker.cli import main

main()
