import { defineConfig } from "vite";

// `npm run dev` serves the sources and passes the rest to a running `balcao up`.
const gateway = process.env.BALCAO_URL ?? "http://127.0.0.1:8080";

export default defineConfig({
  base: "/app/",
  // The gateway's content security policy takes no data: URLs.
  build: { assetsInlineLimit: 0 },
  server: { host: "127.0.0.1", proxy: { "/api": { target: gateway, changeOrigin: false } } },
});
