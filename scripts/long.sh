#!/usr/bin/env bash
# The checks that are too long for CI: seeded kills and a soak of dist/airstep, the slow verdict runs,
# Django's admin and a real model server.
# Arguments select tests by name. AIRSTEP_TEST_SEED picks other moments to kill at.
# AIRSTEP_TEST_PLAYWRIGHT names a checkout of microsoft/playwright, whose TodoMVC example is then imported.
# shellcheck source=scripts/common.sh
. "$(dirname "$0")/common.sh"

[ -x "${AIRSTEP_TEST_DIST:-dist/airstep}" ] || scripts/dist.sh
install_node_modules

say a local model server
llama=$build_cache/tools/llama.cpp
PATH=$PATH:$llama/bin
command -v llama-server >/dev/null || micromamba create --yes --quiet --prefix "$llama" --channel conda-forge 'llama.cpp=*=cpu*'
export AIRSTEP_TEST_CHAT_MODEL=$build_cache/downloads/SmolLM2-135M-Instruct
for file in config.json tokenizer.json tokenizer_config.json model.safetensors; do
  [ -f "$AIRSTEP_TEST_CHAT_MODEL/$file" ] || curl -fsSL --remove-on-error --create-dirs -o "$AIRSTEP_TEST_CHAT_MODEL/$file" \
    "https://huggingface.co/HuggingFaceTB/SmolLM2-135M-Instruct/resolve/main/$file"
done

say Django
django=$build_cache/tools/django
install_packages iproute2 python3-venv
[ -x "$django/bin/python" ] || python3 -m venv "$django"
"$django/bin/pip" install --quiet --requirement tests/django/requirements.txt
export DJANGO_PYTHON=$django/bin/python

cargo test --locked --no-fail-fast --test ai --test long --test verdicts --test convert --test repair -- --ignored --nocapture --test-threads 1 "$@"
