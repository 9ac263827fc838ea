from agentvqa.cli import main

main(prog_name="agentvqa")
