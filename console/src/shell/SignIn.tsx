import { signIn } from "../api/session";
import { words } from "../i18n";
import { Field } from "../ui/controls";
import { Form } from "../ui/forms";
import { LanguageField } from "./Account";

const t = words({
  lead: [
    "Your team's WhatsApp desk",
    "O atendimento da sua equipe no WhatsApp",
    "La atención de tu equipo en WhatsApp",
  ],
  organization: ["Organization", "Organização", "Organización"],
  email: ["E-mail", "E-mail", "Correo"],
  password: ["Password", "Senha", "Contraseña"],
  signIn: ["Sign in", "Entrar", "Entrar"],
});

export function SignIn() {
  const known = new URLSearchParams(location.search).get("organization") ?? localStorage.getItem("organization") ?? "";
  const submit = (field: (name: string) => string) =>
    signIn({ organization: field("organization").trim(), email: field("email"), password: field("password") });
  return (
    <main class="sign-in">
      <div class="card stack">
        <div class="title">
          <img src="/app/icon.svg" alt="" width={44} height={44} />
          <h1>Balcão</h1>
          <p class="muted">{t("lead")}</p>
        </div>
        <Form submit={t("signIn")} onSubmit={submit}>
          <Field label={t("organization")}>
            <input name="organization" defaultValue={known} autocapitalize="none" required />
          </Field>
          <Field label={t("email")}>
            <input name="email" inputMode="email" autocomplete="username" autocapitalize="none" required />
          </Field>
          <Field label={t("password")}>
            <input name="password" type="password" autocomplete="current-password" required />
          </Field>
        </Form>
        <LanguageField />
      </div>
    </main>
  );
}
