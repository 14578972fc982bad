// An editor made with the protocol's own TypeScript SDK. It holds every line that cell
// writes to the SDK's JSON schema, and reports a misfit on stderr and in its exit code.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createRequire } from "node:module";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { PassThrough, Readable, Writable } from "node:stream";
import { pathToFileURL } from "node:url";

// checker returns a function that says what is wrong with a message from an agent, if anything.
// The schema's root would take any message as an extension's, so each is held to the
// definition for its own method. For a response, that is the method that it answers.
function checker(require) {
  const { $schema, $defs } = require("@agentclientprotocol/sdk/schema/v1/schema.json");
  const ajv = new (require("ajv/dist/2020"))({ strict: false, validateFormats: false });
  ajv.addSchema({ $schema, $defs }, "acp");
  const fits = (name, value) => (ajv.validate(`acp#/$defs/${name}`, value) ? "" : `${name}: ${ajv.errorsText()}`);
  const fitsMethod = (method, kind, sides, value) => {
    const name = Object.keys($defs).find(
      (n) => n.endsWith(kind) && $defs[n]["x-method"] === method && sides.includes($defs[n]["x-side"]),
    );
    return name ? fits(name, value) : `the schema has no ${kind} for ${method}`;
  };
  return (message, answers) => {
    if (message.jsonrpc !== "2.0") return "not JSON-RPC 2.0";
    if ("method" in message) {
      return fitsMethod(message.method, "id" in message ? "Request" : "Notification", ["client", "protocol"], message.params);
    }
    if (!answers) return "a response to no request";
    return "error" in message ? fits("Error", message.error) : fitsMethod(answers, "Response", ["agent"], message.result);
  };
}

export async function editor(peers, cell) {
  const require = createRequire(join(peers, "package.json"));
  const acp = await import(pathToFileURL(require.resolve("@agentclientprotocol/sdk")));
  const check = checker(require);

  // start runs a cell. Its wire is every message that cell has sent, in order.
  async function start({ args = [], clientCapabilities = {}, onUpdate, onQuestion } = {}) {
    const child = spawn(cell, ["--acp", ...args], { stdio: ["pipe", "pipe", "inherit"] });
    const closed = once(child, "close");
    const toCell = new PassThrough(), fromCell = new PassThrough();
    const asked = new Map(), sessions = new Set(), wire = [];
    toCell.on("end", () => child.stdin.end());
    createInterface({ input: toCell }).on("line", (line) => {
      const { id, method, params } = JSON.parse(line);
      if (method && id !== undefined) asked.set(id, method);
      if (method === "session/load" || method === "session/resume") sessions.add(params.sessionId);
      child.stdin.write(line + "\n");
    });
    createInterface({ input: child.stdout }).on("close", () => fromCell.end()).on("line", (line) => {
      const message = JSON.parse(line);
      const answers = message.method ? undefined : asked.get(message.id);
      if (answers === "session/new") sessions.add(message.result?.sessionId);
      const early = message.params?.sessionId && !sessions.has(message.params.sessionId);
      const fault = check(message, answers) || (early && "sent before the session's id");
      if (fault) {
        console.error(`${fault}\n${line}`);
        process.exitCode = 1;
      }
      wire.push({ message, answers });
      fromCell.write(line + "\n");
    });

    const { agent } = acp
      .client({ name: "cell-test" })
      .onNotification("session/update", ({ params }) => onUpdate?.(params.update))
      .onRequest("session/request_permission", ({ params }) => ({
        outcome: { outcome: "selected", optionId: onQuestion(params) },
      }))
      .connect(acp.ndJsonStream(Writable.toWeb(toCell), Readable.toWeb(fromCell)));
    const hello = await agent.request("initialize", { protocolVersion: acp.PROTOCOL_VERSION, clientCapabilities });
    const leave = async () => {
      child.stdin.end();
      return (await closed)[0];
    };
    return { agent, hello, wire, leave };
  }
  return { acp, check, start };
}
