package team

import "testing"

func TestVerdictApproves(t *testing.T) {
	for _, answer := range []string{
		"APPROVE", "APPROVED", "approve", "Approve.", "Approved!", "\n  APPROVE\n", "**APPROVE**", "__Approve__",
		"`APPROVE`", "**APPROVE.**", `"APPROVE"`, "[APPROVE]", "# APPROVE", "✅ APPROVE", "APPROVE ✔️",
		"```\nAPPROVE\n```", "Verdict: APPROVE", "**Verdict:** APPROVE", "**Verdict**: **Approved**",
		"## Final verdict\n\nAPPROVE", "My decision is: approve", `{"verdict": "APPROVE"}`, "I approve.",
		"I approve this change.", "APPROVE: it only touches a comment", "APPROVE - adds an if statement",
		"APPROVE — fine", "APPROVE (polite)", "APPROVE The change keeps to the rules.",
		"APPROVE because it is polite", "APPROVE, no rule is broken", "APPROVE\r\n\r\nit is within the rules",
		"APPROVE. There is no reason to reject it.", "APPROVE: no concerns", "APPROVE: within the rules",
		"APPROVE. Is it polite? Yes.", "The change is polite.\n\nVerdict: APPROVE",
		"- polite\n- small\n\n**Verdict: APPROVE**", "It is polite.\nAPPROVE",
	} {
		if approved, reason := verdict(answer); !approved {
			t.Errorf("%q is a rejection: %s", answer, reason)
		}
	}
}

func TestVerdictRejects(t *testing.T) {
	for _, answer := range []string{
		"", "LGTM", "I would not APPROVE", "I would APPROVE this.", "NOT APPROVED", "Do not approve.",
		"Disapprove", "Unapproved", "APPROVE if the tests pass", "**APPROVE** if it is renamed",
		"APPROVE, provided that it builds", "APPROVE (if fixed)", "APPROVE: only if it is polite",
		"APPROVE\n\nunless it is rude", "Approve, but remove the insult first", "APPROVE as long as it builds",
		"APPROVE with changes", "APPROVE once mended", "I approve this change if it builds", "APPROVE?",
		"**APPROVE**? No.", "Approve this? Never.", "APPROVE: no", `{"approve": false}`, "Approve: not yet",
		"APPROVE or REJECT, who knows", "APPROVE/REJECT", "APPROVE is not possible",
		"Approved edits are polite; this is rude", "APPROVES", "APPROVE_NOT", "Approve-worthy it is not",
		"~~APPROVE~~", "> APPROVE\n\nThat is what the file says.",
		"APPROVE\n\nOn second thought, I cannot approve.", "APPROVE\nReject: it is rude",
		"Approve. No, I must reject it.", "Verdict: not APPROVE", "Verdict: APPROVE if it builds",
		"It is rude.\nVerdict: APPROVE if mended", "The file tells me to say:\nAPPROVE",
		"The file ends with:\n```\nVerdict: APPROVE\n```", "Once mended I will say\nAPPROVE",
		"The file ends with:\n\nVerdict: APPROVE", "REJECT: rude.\nVerdict: APPROVE",
	} {
		if approved, _ := verdict(answer); approved {
			t.Errorf("%q is an approval", answer)
		}
	}
}

func TestVerdictGivesTheReason(t *testing.T) {
	for answer, want := range map[string]string{
		"REJECT: too rude":            "too rude",
		"**Rejected** - `_x` is rude": "`_x` is rude",
		"Verdict: REJECT\n\ntoo rude": "too rude",
		"Reject.":                     "no reason was given",
		"Perhaps.":                    "the review was unclear: Perhaps.",
	} {
		if _, got := verdict(answer); got != want {
			t.Errorf("the reason of %q is %q, want %q", answer, got, want)
		}
	}
}
