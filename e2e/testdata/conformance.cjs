// Preloaded into the MCP conformance suite, whose servers would listen on every
// interface: keeps them on loopback. The suite reads a server's port straight
// after listen, so the name must resolve at once.
const dns = require("node:dns");
const { Server } = require("node:net");
const listen = Server.prototype.listen;
Server.prototype.listen = function (port, ...rest) {
  const lookup = dns.lookup;
  dns.lookup = (address, options, done) =>
    options.all ? done(null, [{ address, family: 4 }]) : (done ?? options)(null, address, 4);
  try {
    return listen.call(this, port, "127.0.0.1", ...rest.filter((arg) => typeof arg === "function"));
  } finally {
    dns.lookup = lookup;
  }
};
