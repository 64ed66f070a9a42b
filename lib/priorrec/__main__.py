from priorrec.cli import main

main()
