// A link to a loopback port, in a process of its own. Each message may reshape it, and is answered with its state.
const { TcpProxy } = require('../../test/support/tcp-proxy');

const starting = new TcpProxy(Number(process.argv[2])).start();
process.on('message', async ({ shape }) => {
  const proxy = await starting;
  if (shape) proxy.reshape(shape);
  process.send({ port: proxy.port, sent: proxy.bytesFromClients });
});
process.on('disconnect', () => process.exit());
