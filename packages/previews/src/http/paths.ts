export const API_PATH = "/api/v1/acp/previews";
export const WEBHOOK_PATH = "/api/v1/acp/previews/github";
