from bucketlens.cli.app import main

main()
