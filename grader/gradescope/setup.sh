#!/usr/bin/env bash
# Gradescope runs this once, as root, when it builds the image.
set -euo pipefail
umask 022
root=${SHATTERPROOF_ROOT:-}
home=$root/opt/shatterproof
python=$home/venv/bin/python
cd "$root/autograder/source"

# Gradescope's own harness needs the system's Python to stay as it is, and it may be too old for us.
if [ ! -x "$python" ]; then
    apt-get update -qq
    DEBIAN_FRONTEND=noninteractive apt-get install -y -qq libseccomp2 python3-pip
    python3 -m pip install --quiet --no-cache-dir --target "$home/uv" "uv<1"
    UV_PYTHON_INSTALL_DIR=$home/python "$home/uv/bin/uv" venv --no-cache --no-project --seed \
        --python "$(cat python-version)" "$home/venv"
fi
"$python" -m pip install --quiet --no-cache-dir -c constraints.txt -r requirements.txt ./*.whl
chmod go= "$home"/venv/lib/python*/site-packages/grader

# A set that does not work here fails the build, and not a student.
"$python" -I -m grader.gradescope.run check "$root/"
