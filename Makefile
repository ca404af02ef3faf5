BIN := .venv/bin

.PHONY: demo test lint docs venv

demo: venv
	$(BIN)/tfbezier sample cat -n 16 --seed 1 -o cats.svg

test: venv
	$(BIN)/pytest -q -n 2 --dist loadfile

lint: venv
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: venv
	$(BIN)/python scripts/build_api_reference.py > docs/api.md

venv:
	@scripts/create-venv.sh
