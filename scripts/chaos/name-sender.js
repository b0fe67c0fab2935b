// Preloaded into a replica, this puts its port on every request that it makes, so that the bank can tell who sent it.
import { subscribe } from 'node:diagnostics_channel';

subscribe('undici:request:create', (message) => {
  const { request } = /** @type {{ request: { addHeader(name: string, value: string): void } }} */ (message);
  request.addHeader('x-sender', String(process.env.PORT));
});
