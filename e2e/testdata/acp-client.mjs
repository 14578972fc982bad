// Drives `cell --acp` with the protocol's own TypeScript SDK, and prints what a
// test needs to know as one JSON object.
//
// usage: node acp-client.mjs PEERS CELL DIR_A DIR_B IMAGE
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { editor } from "./acp-editor.mjs";

const [peers, cell, dirA, dirB, image] = process.argv.slice(2);
const { acp, start } = await editor(peers, cell);

const seen = { sdkVersion: acp.PROTOCOL_VERSION, stops: {}, updates: {}, questions: [] };
let step, onUpdate;

async function connect() {
  const { agent, hello, leave } = await start({
    onUpdate(update) {
      (seen.updates[step] ??= []).push(update);
      onUpdate?.(update);
    },
    onQuestion(params) {
      seen.questions.push(params);
      const kind = step === "reject" ? "reject_once" : "allow_once";
      return params.options.find((o) => o.kind === kind).optionId;
    },
  });
  seen.agentVersion = hello.protocolVersion;
  return { agent, leave: async () => (seen.exitCode = await leave()) };
}

let { agent, leave } = await connect();
const prompt = (sessionId, text, ...blocks) => agent.request("session/prompt", { sessionId, prompt: [{ type: "text", text }, ...blocks] });
async function run(name, sessionId, text = name, ...blocks) {
  step = name;
  seen.stops[name] = await prompt(sessionId, text, ...blocks).then((r) => r.stopReason, (e) => e.message);
}

step = "edit";
const files = { name: "files", command: join(peers, "node_modules/.bin/mcp-server-filesystem"), args: [dirB], env: [] };
const a = (await agent.request("session/new", { cwd: dirA, mcpServers: [] })).sessionId;
const b = (await agent.request("session/new", { cwd: dirB, mcpServers: [files] })).sessionId;
await run("edit", a);
await run("reject", a);

onUpdate = (u) => u.sessionUpdate === "agent_message_chunk" && agent.notify("session/cancel", { sessionId: a });
await run("hang", a);
onUpdate = null;

step = "together";
seen.stops.together = (await Promise.all([prompt(a, "together"), prompt(b, "together")])).map((r) => r.stopReason).join();

await run("look", b, "look",
  { type: "image", mimeType: "image/png", data: readFileSync(image, "base64") },
  { type: "resource_link", name: "b.txt", uri: pathToFileURL(join(dirB, "b.txt")).href });
await run("mcp", b);
await agent.request("session/set_mode", { sessionId: b, modeId: "read-only" });
await run("write", b);
await run("command", b, "/think");
await run("fail", b);
await leave();

({ agent, leave } = await connect());
step = "load";
await agent.request("session/load", { sessionId: a, cwd: dirA, mcpServers: [] });
await run("again", a);
await leave();
console.log(JSON.stringify(seen));
