export { checkedSecretKey, generateSecretKey } from "./cipher.js";
export { assertKeyFits, claimKey, secretKeyId } from "./claim.js";
export type { KeySource } from "./keyring.js";
export { isKeyInUse, type RotateOptions, rotateVault, type Rotation } from "./rotate.js";
export { createVault, type StoreVault, type VaultOptions, type VaultReport } from "./vault.js";
