// A link between two loopback ports that can be long, narrow, or cut.
const net = require('node:net');

/** What a link may hold beyond the bytes under way, as a time. A sender that gets further ahead has to wait. */
const QUEUE_MS = 100;
const PACKET_BYTES = 16384;

/** One direction of a link. All connections share its bandwidth. */
class Lane {
  #queue = [];
  #busyUntil = 0;
  delayMs = 0;
  bytesPerMs = Infinity;

  /** How long it takes until all that the lane has accepted is under way. */
  get backlogMs() {
    return this.#busyUntil - performance.now();
  }

  carry(bytes, arrive) {
    if (this.delayMs === 0 && this.bytesPerMs === Infinity) return arrive();
    this.#busyUntil = Math.max(this.#busyUntil, performance.now()) + bytes / this.bytesPerMs;
    if (this.#queue.push({ at: this.#busyUntil + this.delayMs, arrive }) === 1) this.#deliver();
  }

  #deliver() {
    while (this.#queue[0]?.at <= performance.now()) this.#queue.shift().arrive();
    if (this.#queue.length > 0) setTimeout(() => this.#deliver(), this.#queue[0].at - performance.now());
  }
}

class TcpProxy {
  #sockets = new Set();
  #up = new Lane();
  #down = new Lane();
  /** The link is cut once this many more bytes have come from clients. */
  bytesUntilCut = Infinity;
  bytesFromClients = 0;
  bytesFromTarget = 0;
  connections = 0;

  constructor(targetPort, shape = {}) {
    this.reshape(shape);
    this.server = net.createServer({ allowHalfOpen: true, noDelay: true }, (client) => {
      this.connections++;
      const target = net.connect({ port: targetPort, host: '127.0.0.1', allowHalfOpen: true, noDelay: true });
      client.on('data', (data) => {
        this.bytesFromClients += data.length;
        if ((this.bytesUntilCut -= data.length) <= 0) this.cut();
      });
      target.on('data', (data) => (this.bytesFromTarget += data.length));
      this.#forward(client, target, this.#up);
      this.#forward(target, client, this.#down);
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

  reshape({ roundTripMs = 0, bitsPerSecond = Infinity }) {
    for (const lane of [this.#up, this.#down]) {
      lane.delayMs = roundTripMs / 2;
      lane.bytesPerMs = bitsPerSecond / 8000;
    }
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

  #forward(from, to, lane) {
    const packetBytes = lane.bytesPerMs === Infinity ? Infinity : PACKET_BYTES;
    this.#sockets.add(from);
    from.on('data', (data) => {
      for (let at = 0; at < data.length; at += packetBytes) {
        const packet = data.subarray(at, at + packetBytes);
        lane.carry(packet.length, () => to.destroyed || to.write(packet));
      }
      if (lane.backlogMs <= QUEUE_MS) return;
      from.pause();
      setTimeout(() => from.resume(), lane.backlogMs - QUEUE_MS);
    });
    from.on('end', () => lane.carry(0, () => to.end()));
    from.on('error', () => to.destroy());
    from.on('close', () => this.#sockets.delete(from));
  }
}

module.exports = { TcpProxy };
