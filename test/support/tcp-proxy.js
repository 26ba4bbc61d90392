// A link between two loopback ports that can be slow, or be cut.
const net = require('node:net');

class TcpProxy {
  #sockets = new Set();
  /** The link is cut once this many more bytes have come from clients. */
  bytesUntilCut = Infinity;
  bytesFromClients = 0;
  bytesFromTarget = 0;
  connections = 0;

  constructor(targetPort, { roundTripMs = 0 } = {}) {
    this.server = net.createServer({ allowHalfOpen: true, noDelay: true }, (client) => {
      this.connections++;
      const target = net.connect({ port: targetPort, host: '127.0.0.1', allowHalfOpen: true, noDelay: true });
      client.on('data', (data) => {
        this.bytesFromClients += data.length;
        if ((this.bytesUntilCut -= data.length) <= 0) this.cut();
      });
      target.on('data', (data) => (this.bytesFromTarget += data.length));
      this.#forward(client, target, roundTripMs / 2);
      this.#forward(target, client, roundTripMs / 2);
    });
  }

  get isIdle() {
    return this.#sockets.size === 0;
  }

  async start() {
    await new Promise((resolve) => this.server.listen(0, '127.0.0.1', resolve));
    this.port = this.server.address().port;
    return this;
  }

  cut() {
    this.bytesUntilCut = Infinity;
    for (const socket of this.#sockets) socket.destroy();
  }

  /** The open connections die without a word: nothing more passes, and neither end is told. */
  freeze() {
    for (const socket of this.#sockets) socket.pause();
  }

  stop() {
    this.cut();
    this.server.close();
  }

  #forward(from, to, delayMs) {
    const later = (action) => (delayMs ? setTimeout(action, delayMs) : action());
    this.#sockets.add(from);
    from.on('data', (data) => later(() => to.destroyed || to.write(data)));
    from.on('end', () => later(() => to.end()));
    from.on('error', () => to.destroy());
    from.on('close', () => this.#sockets.delete(from));
  }
}

module.exports = { TcpProxy };
