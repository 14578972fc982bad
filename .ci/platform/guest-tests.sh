#!/bin/bash
# Runs in the guest, as root. The tests run as an ordinary user, with user
# namespaces on and then off. The last line is the verdict.
cd /home/user || exit
only=$(cat /cell/run)
passed=0 skipped=0 failures=()

as_user() { setpriv --reuid user --regid user --clear-groups env HOME=/home/user PATH=/usr/bin:/bin "$@"; }

# check NAME COMMAND... runs the command, and remembers a failure.
check() {
	echo "-- $1"
	"${@:2}" || failures+=("$1")
}

# go_tests BINARY RUN SKIP fails if a test fails or none passes. A test that finds no jail
# fails too, unless may_skip is set.
go_tests() {
	local require=1
	[ -z "$may_skip" ] || require=0
	as_user CELL_TEST_REQUIRE=$require "/cell/$1.test" -test.v -test.parallel 2 \
		-test.run "${only:-$2}" -test.skip "$3" 2>&1 | tee /root/tests | grep --line-buffered -v '^=== '
	local status=${PIPESTATUS[0]} passes
	passes=$(grep -c -- '--- PASS' /root/tests)
	passed=$((passed + passes)) skipped=$((skipped + $(grep -c -- '--- SKIP' /root/tests)))
	[ "$status" -eq 0 ] && [[ $passes -gt 0 || -n $only ]]
}

# The tests that need namespaces skip, and those of Landlock alone must not.
fall_back_tests() { may_skip=1 go_tests jail . '' && ! grep -q -- '--- SKIP: .*/landlock' /root/tests; }

# self_test TEXT... fails unless the self-test passes and says each TEXT of the jail.
self_test() {
	[ -z "$only" ] || return 0
	as_user /cell/dist/test/cell --selftest | tee /root/selftest
	[ "${PIPESTATUS[0]}" -eq 0 ] || return
	for text; do
		grep -qF "$text" /root/selftest || return
	done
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
	self_test 'Landlock and seccomp only' 'namespaces are refused here'
	local status=$?
	apparmor_parser --skip-cache --remove /root/profile && return "$status"
}

# The e2e tests have a subtest for each way in which cell may find itself. Emulation is
# slow, so each half of this script skips those that the other half stands for.
any_jail='JailKeepsFilesSafe|JailReachesNoListener|NoJailedProcessOutlivesKill9'
any_jail+='|OwnWorkspaceMergesWhatCommandsDoAndUndoTakesItBack|OwnWorkspaceReachesNothingElse'
whole_jail='AutoRunsWhatUndoCovers|PlanChangesNothing|OnlyLostChangesAreCalledNotKept|JailKeepsHarmlessGitSettings'
whole_jail+='|ARuleOpensALocalPort|PythonsManagerWorksOrTheHintSaysWhy'

check 'self-test, namespaces on' self_test 'network namespaces'
check 'jail tests, namespaces on' go_tests jail . ''
check 'e2e tests, namespaces on' go_tests e2e "^Test($any_jail|$whole_jail)\$" \
	'/(unprivileged|no_namespaces|in_auto|copy|no_jail)'

check 'the package on an old AppArmor' old_apparmor
check 'self-test, namespaces restricted by AppArmor' no_capabilities

echo 0 >/proc/sys/user/max_user_namespaces
check 'self-test, namespaces off' self_test 'Landlock and seccomp only' 'namespaces are turned off'
check 'jail tests, namespaces off' fall_back_tests
check 'e2e tests, namespaces off' go_tests e2e "^Test($any_jail|AutoAsksWhereTheJailFallsShort)\$" \
	'/(own_user|^unprivileged$|no_namespaces|in_auto|overlay|no_jail)'

system="Linux $(uname -rm)"
if [ ${#failures[@]} -eq 0 ]; then
	echo "guest passed: $system: $passed tests and subtests passed, $skipped skipped${only:+ (only $only)}"
else
	echo "guest failed: $system: $(printf '%s; ' "${failures[@]}")see above"
fi
