/** The SDK's clients, and the connections that they share. */
import { Agent as HttpAgent } from 'node:http';
import { Agent as HttpsAgent } from 'node:https';
import { createRequire } from 'node:module';
import type { Service } from '../../resources/kit/service.ts';

export interface Credentials {
  accessKeyId: string;
  secretAccessKey: string;
  sessionToken?: string;
  expiration?: Date;
}

interface SdkClient {
  send(command: object, options: { abortSignal: AbortSignal }): Promise<unknown>;
}
type SdkClass<Instance> = new (argument: object) => Instance;

/** One service, as one identity, in one region. */
export interface Client {
  fit(action: string, input: object): object;
  send(action: string, input: object, abortSignal: AbortSignal): Promise<unknown>;
}

/**
 * Sockets are not capped, because a request queued for one would leave long after its fence was
 * checked; workers' slots bound them instead. Idle ones are dropped before the far end drops them,
 * because a write on a socket that has just been closed has an unknown outcome.
 */
const AGENT_OPTIONS = { keepAlive: true, maxSockets: Number.POSITIVE_INFINITY, timeout: 4000 };

/** The SDK is CommonJS. `import` would first scan it for its exports, which takes longer than running it. */
export const loadSdk: (name: string) => object = createRequire(import.meta.url);

export class Connections {
  readonly #endpoint: string | undefined;
  readonly #agents = { httpAgent: new HttpAgent(AGENT_OPTIONS), httpsAgent: new HttpsAgent(AGENT_OPTIONS) };

  constructor(endpoint: string | undefined) {
    this.#endpoint = endpoint;
  }

  async client(service: Service, region: string, credentials: Credentials): Promise<Client> {
    if (!service.client) throw new Error(`${service.name} is no AWS service`);
    const sdk = loadSdk(service.client.sdk);
    const { fitRequest } = await import('./fitting.ts');
    const SdkClient: SdkClass<SdkClient> = Reflect.get(sdk, service.client.className);
    const client = new SdkClient({
      ...service.client.options,
      region,
      credentials,
      endpoint: this.#endpoint,
      // The SDK would resend after a time-out whether or not the call can be repeated.
      maxAttempts: 1,
      retryMode: 'standard',
      requestHandler: this.#agents,
    });
    return {
      fit: (action, input) => fitRequest(sdk, action, input),
      send(action, input, abortSignal) {
        const Command: SdkClass<object> = Reflect.get(sdk, `${action}Command`);
        return client.send(new Command(input), { abortSignal });
      },
    };
  }

  close(): void {
    for (const agent of Object.values(this.#agents)) agent.destroy();
  }
}
