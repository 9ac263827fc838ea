from activevision.cli import main

main(prog_name="activevision")
