"""What needs no trial. e2e/harbor_linux_test.go runs whole trials, with the real cell."""

import os
import unittest
from typing import Any
from unittest import mock

from harbor.agents.agent_auth_resolution import ResolvedModelConnection
from harbor.models.agent.context import AgentContext

from cell_harbor import Cell, binary, events


class BeforeAnyTrial(unittest.TestCase):
    def test_bad_options_are_named(self) -> None:
        cases: dict[str, dict[str, Any]] = {
            "cannot read the binary absent": {"binary": "absent"},
            "is not a Linux program": {"binary": __file__},
            "max_cost: .* greater than 0": {"max_cost": 0},
            "reasoning_effort: .* 'high' or 'max'": {"reasoning_effort": "huge"},
            "Unknown option 'rounds'": {"rounds": 3},
            "version": {"version": "1.0"},
        }
        for message, options in cases.items():
            with self.subTest(message), self.assertRaisesRegex(ValueError, message):
                Cell.preflight(options)

    def test_a_build_needs_go_and_a_known_processor(self) -> None:
        with mock.patch.dict(os.environ, PATH=""), self.assertRaisesRegex(ValueError, "needs Go"):
            Cell.preflight()
        with self.assertRaisesRegex(ValueError, "riscv64"):
            binary.build("riscv64")

    def test_only_a_server_of_ones_own_needs_no_key(self) -> None:
        def check(**connection: Any) -> None:
            Cell.check_model_credentials(ResolvedModelConnection(**connection), kwargs={}, env={})

        check(model_id="m", api_key="k")
        check(model_id="m", user_supplied_base_url="http://localhost/v1")
        with self.assertRaisesRegex(ValueError, "Set ZAI_API_KEY"):
            check(model_id="m", api_key_candidate_names=["ZAI_API_KEY"])
        with self.assertRaisesRegex(ValueError, "needs a model"):
            check(api_key="k")


class AfterATrial(unittest.TestCase):
    def test_a_cut_line_is_passed_over_and_a_partly_known_cost_is_unknown(self) -> None:
        context = AgentContext()
        lines = [
            '{"type":"usage","model":"a:x:8b","input_tokens":10,"cached_tokens":4,"output_tokens":1,"cost":0.5}',
            '{"type":"usage","model":"b:y","input_tokens":20,"output_tokens":2}',
            '{"type":"usage","model":"b:y","inp',
        ]
        events.summarise(events.parse(lines), context)
        self.assertEqual((context.n_input_tokens, context.n_cache_tokens, context.n_output_tokens), (30, 4, 3))
        self.assertIsNone(context.cost_usd)
        costs = {model: used.cost_usd for model, used in (context.model_usage or {}).items()}
        self.assertEqual(costs, {"a/x:8b": 0.5, "b/y": None})
