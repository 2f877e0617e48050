from irtstudy.cli import main

main(prog_name="irtstudy")
