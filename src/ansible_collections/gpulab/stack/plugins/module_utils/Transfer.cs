// Downloads, several at a time, and their decryption. C# 5.
using System;
using System.IO;
using System.Net;
using System.Security.Cryptography;
using System.Threading;

//AssemblyReference -Type System.Security.Cryptography.Aes -CLR Core
//TypeAccelerator -Name GpulabTransfer -TypeName Transfer

namespace ansible_collections.gpulab.stack.plugins.module_utils.Transfer
{
    public static class Transfer
    {
        // Goes on from where the partial file ends.
        public static void Receive(HttpWebRequest request, string partial)
        {
            long have = File.Exists(partial) ? new FileInfo(partial).Length : 0;
            if (have > 0)
                request.AddRange(have);
            using (HttpWebResponse response = (HttpWebResponse)request.GetResponse())
            {
                FileMode mode = response.StatusCode == HttpStatusCode.PartialContent ? FileMode.Append : FileMode.Create;
                using (FileStream stream = File.Open(partial, mode, FileAccess.Write))
                    response.GetResponseStream().CopyTo(stream, 1 << 20);
            }
        }

        // A private file's key is its SHA-256. A source that is damaged or cut short gives a target with another hash.
        public static void Decrypt(string source, string sha256, string target)
        {
            byte[] key = new byte[32];
            for (int index = 0; index < key.Length; index++)
                key[index] = Convert.ToByte(sha256.Substring(2 * index, 2), 16);
            try
            {
                using (Aes aes = Aes.Create())
                using (FileStream input = File.OpenRead(source))
                using (FileStream output = File.Create(target))
                using (CryptoStream plain = new CryptoStream(output, aes.CreateDecryptor(key, new byte[16]), CryptoStreamMode.Write))
                    input.CopyTo(plain, 1 << 20);
            }
            catch (CryptographicException)
            {
                File.Delete(target);
            }
        }

        // One try for each file, and no new one after a failure. The caller checks each file, and tries again.
        public static void TryAll(HttpWebRequest[] requests, string[] partials, int atOnce)
        {
            int taken = -1;
            Thread[] threads = new Thread[atOnce];
            for (int number = 0; number < atOnce; number++)
            {
                threads[number] = new Thread(delegate()
                {
                    try
                    {
                        for (int next; (next = Interlocked.Increment(ref taken)) < requests.Length; )
                            Receive(requests[next], partials[next]);
                    }
                    catch (Exception)
                    {
                        Interlocked.Exchange(ref taken, requests.Length);
                    }
                });
                threads[number].Start();
            }
            foreach (Thread thread in threads)
                thread.Join();
        }
    }
}
