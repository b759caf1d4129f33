import { words } from "../../i18n";

// prettier-ignore
export const term = words({
  session: ["Session name", "Nome da sessão", "Nombre de la sesión"],
  phoneId: ["Phone number id", "Id do número de telefone", "Id del número de teléfono"],
  accountId: ["Account id", "Id da conta", "Id de la cuenta"],
  instance: ["Instance name", "Nome da instância", "Nombre de la instancia"],
  apiKey: ["API key", "Chave de API", "Clave de API"],
  accessToken: ["Access token", "Token de acesso", "Token de acceso"],
  instanceToken: ["Instance token", "Token da instância", "Token de la instancia"],
  webhookSecret: ["Webhook secret", "Segredo do webhook", "Secreto del webhook"],
  appSecret: ["App secret", "Chave secreta do app", "Clave secreta de la app"],
  verifyToken: ["Verify token", "Token de verificação", "Token de verificación"],
  wahaSetup: ["Put this address in the session's webhooks, with the webhook secret as its HMAC key.", "Coloque este endereço nos webhooks da sessão, com o segredo do webhook como chave HMAC.", "Pon esta dirección en los webhooks de la sesión, con el secreto del webhook como clave HMAC."],
  metaSetup: ["Enter this address and the verify token in the app's webhook settings, and subscribe to messages and account_update.", "Informe este endereço e o token de verificação nos webhooks do app, e assine messages e account_update.", "Indica esta dirección y el token de verificación en los webhooks de la app, y suscríbete a messages y account_update."],
  zernioSetup: ["Create a Zernio webhook with this address and the webhook secret.", "Crie um webhook no Zernio com este endereço e o segredo do webhook.", "Crea un webhook en Zernio con esta dirección y el secreto del webhook."],
  evolutionSetup: ["Set this as the instance's own webhook, with the secret in the header X-Webhook-Secret.", "Use como webhook da própria instância, com o segredo no cabeçalho X-Webhook-Secret.", "Úsala como webhook de la propia instancia, con el secreto en la cabecera X-Webhook-Secret."],
});
type Term = Parameters<typeof term>[0];

export interface Provider {
  title: string;
  /** What it calls `external_id`, `api_key` and `webhook_secret`. */
  id: Term;
  key: Term;
  secret: Term;
  setup?: Term;
  /** Only a hosted provider has one. The others are linked devices. */
  defaultUrl?: string;
  /** It takes `account_id` and `verify_token`. */
  hasBusinessAccount?: boolean;
}

// prettier-ignore
export const PROVIDERS: Record<string, Provider> = {
  waha: { title: "WAHA", id: "session", key: "apiKey", secret: "webhookSecret", setup: "wahaSetup" },
  meta: { title: "Meta Cloud API", id: "phoneId", key: "accessToken", secret: "appSecret", setup: "metaSetup", defaultUrl: "https://graph.facebook.com", hasBusinessAccount: true },
  zernio: { title: "Zernio", id: "accountId", key: "apiKey", secret: "webhookSecret", setup: "zernioSetup", defaultUrl: "https://zernio.com/api" },
  evolution: { title: "Evolution API", id: "instance", key: "instanceToken", secret: "webhookSecret", setup: "evolutionSetup" },
};

export function providerOf(name: string): Provider {
  return PROVIDERS[name] ?? { title: name, id: "accountId", key: "apiKey", secret: "webhookSecret" };
}
