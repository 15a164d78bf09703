// Takes and their corrections, kept by the browser so that a reload loses nothing.

/** @typedef {{id: string, made: number, duration: number, remark: string, take: Take, unheard?: boolean}} Saved */

const TAKES = "takes";
const RECORDINGS = "recordings"; // apart, so that a correction does not write one anew

const opening = indexedDB.open("tonesense");
opening.onupgradeneeded = () => {
  opening.result.createObjectStore(TAKES);
  opening.result.createObjectStore(RECORDINGS);
};
/** @type {Promise<IDBDatabase>} */
const database = new Promise((resolve, reject) => {
  opening.onsuccess = () => resolve(opening.result);
  opening.onerror = () => reject(opening.error);
});

/** @param {string} name @param {(store: IDBObjectStore) => IDBRequest} action @returns {Promise<any>} */
async function use(name, action) {
  const transaction = (await database).transaction(name, "readwrite");
  const request = action(transaction.objectStore(name));
  transaction.commit();
  return new Promise((resolve, reject) => {
    transaction.oncomplete = () => resolve(request.result);
    transaction.onabort = () => reject(new Error("The browser has no room to keep this. Remove an earlier take."));
  });
}

/** @param {Saved} saved */
export const save = (saved) => use(TAKES, (store) => store.put(saved, saved.id));

/** @param {string} id @returns {Promise<Saved | undefined>} */
export const load = (id) => use(TAKES, (store) => store.get(id));

/** @returns {Promise<Saved[]>} */
export const all = () => use(TAKES, (store) => store.getAll());

/** @param {string} id @param {Blob} recording */
export const saveRecording = (id, recording) => use(RECORDINGS, (store) => store.put(recording, id));

/** @param {string} id @returns {Promise<Blob | undefined>} */
export const loadRecording = (id) => use(RECORDINGS, (store) => store.get(id));

/** @param {string} id */
export const remove = (id) => Promise.all([TAKES, RECORDINGS].map((name) => use(name, (store) => store.delete(id))));
