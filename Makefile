# The everyday commands. CMake does the building.
JOBS := $(shell getconf _NPROCESSORS_ONLN)
PREFIX := /usr/local
SECONDS := 600
VENV := build/venv
DEMO_BOARD := chessboard:13x9:40mm
C_FILES = $(shell find include src cli app/server tests examples bench -name '*.[ch]' -o -name '*.cpp')

# $(call build,FOLDER,CMAKE FLAGS) and $(call check,FOLDER)
build = cmake -S . -B $(1) $(2) --log-level=WARNING && cmake --build $(1) -j $(JOBS) -- -s
check = (cd $(1) && ctest -j $(JOBS) --output-on-failure) && RAYFIT_BUILD=$(1) $(VENV)/bin/pytest -q -rs -n $(JOBS)

.PHONY: all demo install test test-install sanitize fuzz lint format clean

all:
	@scripts/install-packages build
	@$(call build,build)

demo: all
	build/rayfit simulate rig --photos --views 12 --target $(DEMO_BOARD) -o build/demo
	@echo
	build/rayfit calibrate build/demo/cam0 build/demo/cam1 --target $(DEMO_BOARD) -o build/demo
	@echo
	build/rayfit simulate scene -o build/demo --cameras 50 --points 20000
	@echo
	build/rayfit adjust build/demo/scene.txt -o build/demo/adjusted.txt --report build/demo/adjustment.html
	@echo
	@echo "Open build/demo/report.html and build/demo/adjustment.html, or run: build/rayfit app build/demo"

install: all
	cmake --install build --prefix $(PREFIX)

test: $(VENV)/ready
	@scripts/install-packages build test
	@$(call build,build,-DRAYFIT_TESTS=ON -DRAYFIT_PYTHON=$(CURDIR)/$(VENV)/bin/python $(CMAKE_FLAGS))
	@cmake --install build --component python --prefix build/python >/dev/null
	$(call check,build)

test-install: all
	@scripts/install-packages test
	tests/install/run

sanitize: $(VENV)/ready
	@scripts/install-packages build test
	@$(call build,build/sanitize,-DRAYFIT_TESTS=ON -DRAYFIT_SANITIZE=ON $(CMAKE_FLAGS))
	$(call check,build/sanitize) tests/cli

fuzz:
	@scripts/install-packages build test fuzz
	@CC=clang CXX=clang++ cmake -S . -B build/fuzz -DRAYFIT_TESTS=ON -DRAYFIT_SANITIZE=ON -DRAYFIT_FUZZ=ON -DRAYFIT_VIEWER=OFF --log-level=WARNING
	@cmake --build build/fuzz -j $(JOBS) --target rayfit_cli fuzz_readers -- -s
	tests/fuzz/run build/fuzz $(SECONDS) $(READERS)

lint: $(VENV)/ready app/node_modules
	@scripts/install-packages build test lint
	@cmake -S . -B build -DRAYFIT_TESTS=ON --log-level=WARNING
	@sed -i 's/ -fno-gnu-unique//' build/compile_commands.json # only GCC knows it
	$(VENV)/bin/clang-format --dry-run -Werror $(C_FILES)
	echo $(filter-out %.h bench/ceres_adjust.cpp,$(C_FILES)) | xargs -n 1 -P $(JOBS) clang-tidy -p build --quiet
	$(VENV)/bin/ruff check
	$(VENV)/bin/ruff format --check
	$(VENV)/bin/mypy
	npm --prefix app run -s lint

format: all $(VENV)/ready app/node_modules
	@build/rayfit schema | python3 scripts/write_configs.py > python/rayfit/config.py
	@$(VENV)/bin/clang-format -i $(C_FILES)
	$(VENV)/bin/ruff format
	npm --prefix app run -s format

clean:
	rm -rf build app/node_modules

$(VENV)/ready: tests/requirements.txt
	@scripts/install-packages test
	python3 -m venv $(VENV)
	$(VENV)/bin/pip install -q --disable-pip-version-check -r $<
	@touch $@

app/node_modules: app/package-lock.json
	@scripts/install-packages build
	npm --prefix app ci --no-audit --no-fund --loglevel=error
	@touch $@
