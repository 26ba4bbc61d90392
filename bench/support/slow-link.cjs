// Adds a 40 ms round trip to a loopback port, in a process of its own, and prints the new port.
const { TcpProxy } = require('../../test/support/tcp-proxy');

new TcpProxy(Number(process.argv[2]), { roundTripMs: 40 }).start().then(({ port }) => console.log(port));
process.stdin.on('end', () => process.exit()).resume();
