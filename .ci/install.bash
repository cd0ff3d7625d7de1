# What the two install steps share. They build outside the checkout, where its .cargo/config.toml does not reach.

checkout=$PWD
outside=$(mktemp -d)
trap 'rm -rf "$outside"' EXIT
unset RUSTFLAGS CARGO_ENCODED_RUSTFLAGS
# Whether it installs does not depend on the optimiser, which would take most of the time.
export CARGO_PROFILE_RELEASE_LTO=off CARGO_PROFILE_RELEASE_OPT_LEVEL=0 CARGO_PROFILE_RELEASE_CODEGEN_UNITS=16
export CARGO_TARGET_DIR=$checkout/target/install CARGO_INSTALL_ROOT=$outside

try_installed() {
    local zksim=$outside/bin/zksim status=0
    "$zksim" run lock/fair
    "$zksim" compare
    "$zksim" run lock/fair --engine madsim 2>refusal || status=$?
    [[ $status == 2 ]]
    grep -- '--cfg madsim' refusal
}
