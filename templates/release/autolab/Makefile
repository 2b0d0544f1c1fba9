# Autolab reads the scores from the last line, so nothing may be printed after run.sh.
.PHONY: all
all:
	@tar -xmf autograde.tar
	@bash autograder/run.sh
