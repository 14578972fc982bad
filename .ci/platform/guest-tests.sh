#!/bin/bash
# Runs in the guest, as root. The tests run as an ordinary user, with user
# namespaces on and then off. The last line is the verdict.
cd /home/user || exit
only=$(cat /cell/run)
passed=0 skipped=0 failures=()

as_user() { setpriv --reuid user --regid user --clear-groups env HOME=/home/user PATH=/usr/bin:/bin "$@"; }

# check NAME COMMAND... runs the command, and shows its output if it fails.
check() {
	local name=$1 began=$SECONDS verdict=ok
	shift
	if ! "$@" >/root/output 2>&1; then
		verdict=FAILED failures+=("$name")
		grep -v '^=== \|--- PASS' /root/output
	fi
	echo "$verdict: $name ($((SECONDS - began)) s on the guest's clock)"
}

# go_tests BINARY PATTERN fails if a test fails or none passes. With
# CELL_TEST_REQUIRE=1, a test that finds no jail fails too.
go_tests() {
	as_user CELL_TEST_REQUIRE="$require" "/cell/$1.test" -test.v -test.parallel 2 -test.run "${only:-$2}" >/root/tests 2>&1
	local status=$? passes
	cat /root/tests
	passes=$(grep -c -- '--- PASS' /root/tests)
	passed=$((passed + passes)) skipped=$((skipped + $(grep -c -- '--- SKIP' /root/tests)))
	[ "$status" -eq 0 ] && [[ $passes -gt 0 || -n $only ]]
}

# self_test TEXT fails unless the self-test passes and says TEXT of the jail.
self_test() {
	as_user /cell/dist/test/cell --selftest | tee /root/selftest
	[ "${PIPESTATUS[0]}" -eq 0 ] && grep -qF "$1" /root/selftest
}

# Debian 12's AppArmor is too old for the package's profile, which must then stay out of its way.
old_apparmor() {
	install -D /cell/packaging/apparmor-profile /usr/share/cell/apparmor-profile &&
		/cell/packaging/postinst configure && [ ! -e /etc/apparmor.d/cell ] && /cell/packaging/postrm purge
}

# As on Ubuntu 24.04 without that profile, a user namespace can be made but gives no capabilities.
no_capabilities() {
	echo 'profile limited /cell/dist/test/cell flags=(attach_disconnected) {
		deny capability, file, network, signal, ptrace, unix, /** ix, }' >/root/profile
	apparmor_parser --skip-cache --replace /root/profile || return
	self_test 'namespaces are refused here' && grep -qF 'Landlock and seccomp only' /root/selftest
	local status=$?
	apparmor_parser --skip-cache --remove /root/profile && return "$status"
}

e2e='^Test(JailKeepsFilesSafe|JailReachesNoListener|JailKeepsHarmlessGitSettings|NoJailedProcessOutlivesKill9'
e2e+='|AutoRunsWhatUndoCovers|AutoAsksWhereTheJailFallsShort|PlanChangesNothing|OnlyLostChangesAreCalledNotKept'
e2e+='|OwnWorkspaceMergesWhatCommandsDoAndUndoTakesItBack|OwnWorkspaceReachesNothingElse'
e2e+='|ARuleOpensALocalPort|PythonsManagerWorksOrTheHintSaysWhy)$'

require=1
[ -n "$only" ] || check 'self-test, namespaces on' self_test 'network namespaces'
check 'jail tests, namespaces on' go_tests jail .
check 'e2e tests, namespaces on' go_tests e2e "$e2e"
[ -n "$only" ] || check 'the package on an old AppArmor' old_apparmor
[ -n "$only" ] || check 'self-test, namespaces restricted by AppArmor' no_capabilities

echo 0 >/proc/sys/user/max_user_namespaces
require=0 # the tests of the whole jail skip
[ -n "$only" ] || check 'self-test, namespaces off' self_test 'Landlock and seccomp only'
check 'jail tests, namespaces off' go_tests jail .
check 'e2e tests, namespaces off' go_tests e2e "$e2e"

system="Linux $(uname -rm)"
if [ ${#failures[@]} -eq 0 ]; then
	echo "guest passed: $system: $passed tests and subtests passed, $skipped skipped${only:+ (only $only)}"
else
	echo "guest failed: $system: $(printf '%s; ' "${failures[@]}")see above"
fi
