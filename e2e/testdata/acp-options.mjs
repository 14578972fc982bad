// Tries the login, the pickers, the cost and the commands of `cell --acp`.
// It prints "log in" when the test is to run the login, and then waits for a line.
//
// usage: node acp-options.mjs PEERS CELL
import assert from "node:assert/strict";
import { mkdirSync, writeFileSync } from "node:fs";
import { createInterface } from "node:readline";
import { editor } from "./acp-editor.mjs";

const { check, start } = await editor(...process.argv.slice(2));
const place = { cwd: process.cwd(), mcpServers: [] };
const input = createInterface({ input: process.stdin });
const lines = input[Symbol.asyncIterator]();
const logIn = (why) => (console.log("log in:", why), lines.next());

mkdirSync(".claude/commands", { recursive: true });
writeFileSync(".claude/commands/greet.md", "---\ndescription: Say hello\nargument-hint: NAME\n---\nGreet $ARGUMENTS warmly.\n");

let cell, sessionId, answer;
let onUpdate;
const listed = new Promise((resolve) => (onUpdate = (u) => u.sessionUpdate === "config_option_update" && resolve()));
const questions = [];
const onQuestion = (q) => (questions.push(q), q.options.find((o) => o.kind === answer).optionId);
const request = (method, params) => cell.agent.request(method, { sessionId, ...params });
const prompt = (text) => request("session/prompt", { prompt: [{ type: "text", text }] });
const pick = (configId, value) => request("session/set_config_option", { configId, value });
const updates = (kind) => cell.wire.map((w) => w.message.params?.update).filter((u) => u?.sessionUpdate === kind);
const last = (kind) => updates(kind).at(-1);
const current = ({ configOptions }) => configOptions.map((o) => `${o.category}=${o.currentValue}`).join(" ");
const choices = ({ configOptions }, id) => configOptions.find((o) => o.id === id).options.map((o) => o.value);
const commands = () => last("available_commands_update").availableCommands.map((c) => c.name);

// A client that cannot run a terminal is offered no login, and may still use /provide.
cell = await start();
assert.deepEqual(cell.hello.authMethods, []);
({ sessionId } = await cell.agent.request("session/new", place));
await assert.rejects(prompt("hello"), { code: -32603, message: /no provider/ });
assert.equal(await cell.leave(), 0);

// The login: for a first provider, and later for a key that is refused.
cell = await start({ clientCapabilities: { auth: { terminal: true }, _meta: { "terminal-auth": true } }, onUpdate, onQuestion });
const [method] = cell.hello.authMethods;
assert.deepEqual([method.type, method.args, method._meta["terminal-auth"].args], ["terminal", ["--login"], ["--login"]]);
await assert.rejects(cell.agent.request("authenticate", { methodId: method.id }), { code: -32602 });
await assert.rejects(cell.agent.request("session/new", place), { code: -32000 });
await logIn("no provider");
const opened = await cell.agent.request("session/new", place);
({ sessionId } = opened);
await assert.rejects(prompt("hello"), { code: -32000, message: /API key/ });
await logIn("a refused key");
input.close();
assert.equal((await prompt("hello")).stopReason, "end_turn");
assert.equal(last("usage_update").cost, undefined, "the small model has no price");

// The pickers.
const modes = ["auto", "plan", "read-only", "edit-only", "full-access"];
assert.deepEqual([choices(opened, "mode"), opened.modes.availableModes.map((m) => m.id)], [modes, modes]);
assert.deepEqual(choices(opened, "effort"), ["auto", "off", "low", "med", "high", "max"]);
assert.deepEqual(choices(opened, "model"), ["small"], "the list needs the key");
await listed;
assert.deepEqual(choices(last("config_option_update"), "model"), ["big", "small"]);
assert.match(current(opened), /model=small thought_level=auto$/);
for (const mode of modes.toReversed()) assert.match(current(await pick("mode", mode)), RegExp(`^mode=${mode} `));
assert.equal(last("current_mode_update").currentModeId, "auto");
await request("session/set_mode", { modeId: "plan" });
assert.match(current(last("config_option_update")), /^mode=plan /);
await prompt("/think low");
assert.match(current(last("config_option_update")), /thought_level=low$/);
await pick("model", "big");
assert.equal(current(await pick("effort", "high")), "mode=plan model=big thought_level=high");
await assert.rejects(pick("model", "huge"), { code: -32602, message: /"huge"/ });
await assert.rejects(pick("colour", "red"), { code: -32602, message: /"colour"/ });
await assert.rejects(request("session/set_config_option", { configId: "mode", type: "boolean", value: true }), { code: -32602 });

// The cost is the whole session's.
const cost = () => last("usage_update").cost.amount;
await prompt("first");
const first = cost();
await prompt("second");
const second = cost();
assert.ok(first > 0 && second > 2 * first, `${first}, then ${second}`);
assert.equal(last("usage_update").cost.currency, "USD");

// Command files are offered beside the built-in commands.
assert.ok(commands().includes("greet") && commands().includes("model") && !commands().includes("exit"), commands().join());
assert.ok(!commands().includes("resume"), "only the editor changes the session");
const greet = last("available_commands_update").availableCommands.find((c) => c.name === "greet");
assert.deepEqual(greet, { name: "greet", description: "Say hello", input: { hint: "NAME" } });

await prompt("/greet Ada");

// /trust asks in its own words.
writeFileSync(".claude/settings.json", JSON.stringify({ permissions: { deny: ["Bash(curl *)"] } }));
for (const [kind, reply, status] of [["reject_once", /nothing was trusted/, "failed"], ["allow_once", /\/trust off/, "completed"]]) {
  answer = kind;
  await prompt("/trust");
  const { toolCall, options } = questions.pop();
  assert.deepEqual([toolCall.title, ...options.map((o) => o.name)], ["Trust these hooks and rules?", "Trust them", "Do not trust them"]);
  assert.match(JSON.stringify(toolCall.content), /curl/);
  assert.deepEqual([last("tool_call").toolCallId, last("tool_call_update").status], [toolCall.toolCallId, status]);
  assert.match(last("agent_message_chunk").content.text, reply);
}

// The check can fail: cell's own messages do, with a field spoilt or as another method's.
const spoilt = (kind, change) => check({ jsonrpc: "2.0", method: "session/update", params: { sessionId, update: { ...last(kind), ...change } } });
assert.equal(spoilt("usage_update", {}), "");
assert.match(spoilt("usage_update", { cost: { amount: 1 } }), /currency/);
assert.match(spoilt("available_commands_update", { availableCommands: null }), /array/);
assert.match(check(cell.wire[0].message, "session/prompt"), /stopReason/);
assert.match(check({ jsonrpc: "2.0", method: "session/guess" }), /no Notification/);
const spent = cost();
assert.equal(await cell.leave(), 0);

// A loaded session goes on counting, and what was picked was not saved.
cell = await start({ args: ["--model", "big", "--no-save"] });
assert.equal((await cell.agent.request("session/list", {})).sessions.at(0).sessionId, sessionId);
assert.match(current(await request("session/resume", place)), /model=big thought_level=low$/);
await prompt("third");
assert.ok(cost() > spent + first, `${cost()} after ${spent}`);
await request("session/close");
await Promise.all(Array.from({ length: 8 }, () => cell.agent.request("session/new", place))); // for the order of messages
assert.equal(await cell.leave(), 0);
