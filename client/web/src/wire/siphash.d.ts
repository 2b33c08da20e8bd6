declare module "siphash" {
  const siphash: { hash(key: ArrayLike<number>, data: Uint8Array): { h: number; l: number } };
  export default siphash;
}
