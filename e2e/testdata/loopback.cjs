// Preloaded into server-everything, which would listen on a fixed port of every
// interface: takes a free port on loopback instead, and prints its URL.
const { Server } = require("node:net");
const listen = Server.prototype.listen;
Server.prototype.listen = function () {
  return listen.call(this, 0, "127.0.0.1", () => {
    console.log(`http://127.0.0.1:${this.address().port}/mcp`);
  });
};
