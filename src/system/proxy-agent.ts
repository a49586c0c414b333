import { type Dispatcher, EnvHttpProxyAgent, Pool } from 'undici';

/** The value is not shown, since it may hold a password. */
export class BadProxy extends Error {
  override readonly message = 'HTTP_PROXY or HTTPS_PROXY is no URL like http://host:3128';
}

/** Goes through the proxy that HTTP_PROXY, HTTPS_PROXY and NO_PROXY choose. */
export function proxyAgent(env: NodeJS.ProcessEnv, timeout: number, stop: AbortController): Dispatcher {
  // Left alone, undici asks a proxy that hangs up for a tunnel again and again, with no pause.
  const clientFactory = (proxy: URL, options: object): Pool =>
    new Pool(proxy, options).on('disconnect', (_origin, _targets, { code }) => {
      if (code === 'UND_ERR_SOCKET') stop.abort(new Error('the proxy closed the connection'));
    });
  const { emitWarning } = process;
  // The last undici for Node 20.12 tells the user that this class is experimental.
  process.emitWarning = () => {};
  try {
    return new EnvHttpProxyAgent({
      httpProxy: env.http_proxy ?? env.HTTP_PROXY ?? '',
      httpsProxy: env.https_proxy ?? env.HTTPS_PROXY ?? '',
      noProxy: env.no_proxy ?? env.NO_PROXY ?? '',
      // Many proxies tunnel only to port 443, so a plain address is asked for with a plain request.
      proxyTunnel: false,
      clientFactory,
      connect: { timeout },
      proxyTls: { timeout },
    });
  } catch {
    throw new BadProxy();
  } finally {
    process.emitWarning = emitWarning;
  }
}
