// What Windows PowerShell lacks or does too slowly. C# 5, which is all that its compiler takes.
using System;
using System.Collections.Generic;
using System.ComponentModel;
using System.IO;
using System.Runtime.InteropServices;
using System.Security.Cryptography;
using System.Text;
using System.Threading;

//AssemblyReference -Type System.Security.Cryptography.SHA256 -CLR Core
//TypeAccelerator -Name GpulabMachine -TypeName Machine
//TypeAccelerator -Name GpulabTree -TypeName Tree

namespace ansible_collections.gpulab.stack.plugins.module_utils.Native
{
    public static class Machine
    {
        [StructLayout(LayoutKind.Sequential)]
        struct StartupInfo
        {
            public int Size;
            public IntPtr Reserved, Desktop, Title;
            public int X, Y, Width, Height, Columns, Rows, Fill, Flags;
            public short Show, ReservedSize;
            public IntPtr ReservedData, Input, Output, Error;
        }

        [StructLayout(LayoutKind.Sequential)]
        struct ProcessInformation
        {
            public IntPtr Process, Thread;
            public int ProcessId, ThreadId;
        }

        [DllImport("kernel32.dll", CharSet = CharSet.Unicode, SetLastError = true)]
        static extern bool CreateProcessW(string application, StringBuilder commandLine, IntPtr processAttributes,
            IntPtr threadAttributes, bool inheritHandles, uint flags, IntPtr environment, string folder,
            ref StartupInfo startup, out ProcessInformation created);

        [DllImport("kernel32.dll")]
        static extern bool CloseHandle(IntPtr handle);

        [DllImport("kernel32.dll")]
        static extern ulong GetEnabledXStateFeatures();

        [DllImport("kernel32.dll")]
        static extern uint SetThreadExecutionState(uint flags);

        [DllImport("kernel32.dll", CharSet = CharSet.Unicode)]
        static extern IntPtr CreateFileW(string path, uint access, uint sharing, IntPtr security, uint creation,
            uint flags, IntPtr template);

        [DllImport("kernel32.dll")]
        static extern bool FlushFileBuffers(IntPtr handle);

        // Windows puts an idle PC to sleep, also while a remote command is running. This lasts until the thread ends.
        public static void StayAwake()
        {
            const uint Continuous = 0x80000000, SystemRequired = 1;
            SetThreadExecutionState(Continuous | SystemRequired);
        }

        // Writes a file's cached data to the disk, or a whole volume's. The volume needs an administrator.
        public static bool Flush(string path)
        {
            const uint Write = 0x40000000, ShareReadAndWrite = 3, OpenExisting = 3;
            IntPtr handle = CreateFileW(path, Write, ShareReadAndWrite, IntPtr.Zero, OpenExisting, 0, IntPtr.Zero);
            return handle != new IntPtr(-1) && (FlushFileBuffers(handle) & CloseHandle(handle));
        }

        public static bool HasAvx()
        {
            const ulong AvxState = 1 << 2;
            return (GetEnabledXStateFeatures() & AvxState) != 0;
        }

        // WinRM ends every process of its job object with the shell, so this one leaves the job.
        public static void StartDetached(string commandLine, string folder)
        {
            const uint BreakAwayFromJob = 0x01000000, NoWindow = 0x08000000, NewProcessGroup = 0x200;
            const int UseStandardHandles = 0x100;
            StartupInfo startup = new StartupInfo();
            startup.Size = Marshal.SizeOf(typeof(StartupInfo));
            startup.Flags = UseStandardHandles;
            ProcessInformation created;
            if (!CreateProcessW(null, new StringBuilder(commandLine), IntPtr.Zero, IntPtr.Zero, false,
                    BreakAwayFromJob | NoWindow | NewProcessGroup, IntPtr.Zero, folder, ref startup, out created))
                throw new Win32Exception(Marshal.GetLastWin32Error());
            CloseHandle(created.Thread);
            CloseHandle(created.Process);
        }
    }

    public class Inspection
    {
        public string Damage = ""; // How the build differs from its manifest.
        public bool Stale; // The content is as it was, but the manifest has other file times, or no hashes.
        public Dictionary<string, string> Hooks = new Dictionary<string, string>();
    }

    public static class Tree
    {
        [DllImport("kernel32.dll", CharSet = CharSet.Unicode, SetLastError = true)]
        static extern bool CreateHardLinkW(string link, string existing, IntPtr security);

        [DllImport("kernel32.dll", CharSet = CharSet.Unicode, SetLastError = true)]
        static extern bool MoveFileExW(string source, string target, uint flags);

        // TensorFlow's headers have paths of more than 260 characters.
        internal static DirectoryInfo Long(string folder)
        {
            try { return new DirectoryInfo(@"\\?\" + folder); }
            // .NET Framework refuses the prefix where its legacy path handling is on.
            catch (ArgumentException) { return new DirectoryInfo(folder); }
        }

        internal static bool IsFolder(FileSystemInfo entry)
        {
            return (entry.Attributes & (FileAttributes.Directory | FileAttributes.ReparsePoint)) == FileAttributes.Directory;
        }

        // A virus scanner or the search indexer holds a new file for a moment.
        static void Patiently(ThreadStart change)
        {
            const int AccessDenied = 5, SharingViolation = 32, FolderNotEmpty = 145;
            for (int pause = 25; ; pause *= 2)
            {
                try { change(); return; }
                catch (Exception error)
                {
                    int code = error is Win32Exception ? ((Win32Exception)error).NativeErrorCode : error.HResult & 0xFFFF;
                    if (pause > 6400 || (code != AccessDenied && code != SharingViolation && code != FolderNotEmpty))
                        throw;
                }
                Thread.Sleep(pause);
            }
        }

        public static void Replace(string source, string target)
        {
            const uint ReplaceExisting = 1, WriteThrough = 8;
            Patiently(delegate()
            {
                if (!MoveFileExW(source, target, ReplaceExisting | WriteThrough))
                    throw new Win32Exception(Marshal.GetLastWin32Error());
            });
        }

        public static void DeleteFile(string path) { if (File.Exists(path)) Delete(new FileInfo(path)); }

        // Hard links where the volume allows them, and copies where it does not.
        public static void Link(string source, string target)
        {
            if (Directory.Exists(source))
            {
                Directory.CreateDirectory(target);
                foreach (string child in Directory.GetFileSystemEntries(source))
                    Link(child, Path.Combine(target, Path.GetFileName(child)));
                return;
            }
            Directory.CreateDirectory(Path.GetDirectoryName(target));
            File.Delete(target);
            if (!CreateHardLinkW(target, source, IntPtr.Zero))
                File.Copy(source, target);
        }

        // Returns the size of what it deleted. It never follows a junction.
        public static long Delete(string folder) { return Directory.Exists(folder) ? Delete(Long(folder)) : 0; }

        internal static long Delete(FileSystemInfo entry)
        {
            long size = entry is FileInfo ? ((FileInfo)entry).Length : 0;
            if (IsFolder(entry))
                foreach (FileSystemInfo child in ((DirectoryInfo)entry).GetFileSystemInfos())
                    size += Delete(child);
            if ((entry.Attributes & FileAttributes.ReadOnly) != 0)
                entry.Attributes &= ~FileAttributes.ReadOnly;
            Patiently(entry.Delete);
            return size;
        }

        static void List(DirectoryInfo folder, string prefix, List<string> found)
        {
            foreach (FileSystemInfo entry in folder.GetFileSystemInfos())
            {
                string name = prefix + entry.Name;
                if (entry is FileInfo)
                    found.Add(name + "\t" + ((FileInfo)entry).Length + "\t" + entry.LastWriteTimeUtc.Ticks / TimeSpan.TicksPerSecond);
                // Python writes bytecode, and conda its caches, whenever the user who runs them can.
                else if (IsFolder(entry) && entry.Name != "__pycache__" && name != "pkgs" && name != "envs")
                    List((DirectoryInfo)entry, name + "/", found);
            }
        }

        // A line for each file: its path, its size and its time.
        public static string Listing(string folder)
        {
            List<string> found = new List<string>();
            List(Long(folder), "", found);
            found.Sort(StringComparer.Ordinal);
            return string.Join("\n", found.ToArray());
        }

        internal static Dictionary<string, string> ByName(string listing)
        {
            Dictionary<string, string> lines = new Dictionary<string, string>();
            foreach (string line in listing.Split(new char[] { '\n' }, StringSplitOptions.RemoveEmptyEntries))
                lines[line.Split('\t')[0]] = line;
            return lines;
        }

        static string Hash(string folder, string name)
        {
            // On .NET Framework, SHA256.Create() gives a managed one that is several times slower.
            using (HashAlgorithm hash = (HashAlgorithm)CryptoConfig.CreateFromName("System.Security.Cryptography.SHA256CryptoServiceProvider") ?? SHA256.Create())
            using (Stream stream = new FileStream(Inside(folder, name), FileMode.Open, FileAccess.Read, FileShare.ReadWrite | FileShare.Delete, 1 << 16))
                return BitConverter.ToString(hash.ComputeHash(stream)).Replace("-", "").ToLowerInvariant();
        }

        static string Inside(string folder, string name) { return Long(folder).FullName + "\\" + name.Replace('/', '\\'); }

        // A line for each file of the listing: its path and its hash. Afterwards, all of them are on the disk.
        public static string HashAndFlush(string folder, string listing, string knownLines)
        {
            Dictionary<string, string> known = ByName(knownLines);
            bool flushed = Machine.Flush(@"\\.\" + folder.Substring(0, 2));
            StringBuilder lines = new StringBuilder();
            foreach (string name in ByName(listing).Keys)
            {
                lines.Append((known.ContainsKey(name) ? known[name] : name + "\t" + Hash(folder, name)) + "\n");
                if (!flushed)
                    Machine.Flush(Inside(folder, name));
            }
            return lines.ToString();
        }

        // gpulab updates these in place, so a change to one is no damage.
        internal static bool IsHook(string name)
        {
            const string Site = "Lib/site-packages/";
            const StringComparison AnyCase = StringComparison.OrdinalIgnoreCase;
            return name.Equals(Site + "gpulab.pth", AnyCase) ||
                (name.StartsWith(Site + "_gpulab_", AnyCase) && name.EndsWith(".py", AnyCase) && !name.EndsWith("_settings.py", AnyCase));
        }

        // Only a file with its old size and another time is read. `hashes` is the path of what HashAndFlush gave.
        public static Inspection Inspect(string folder, string recorded, string hashes)
        {
            Inspection found = new Inspection();
            if (!Directory.Exists(folder))
            {
                found.Damage = Path.GetFileName(folder) + " was deleted";
                return found;
            }
            Dictionary<string, string> before = ByName(recorded), now = ByName(Listing(folder)), known = null;
            List<string> names = new List<string>(before.Keys);
            names.AddRange(now.Keys);
            bool stale = !File.Exists(hashes);
            for (int index = 0; index < names.Count && found.Damage == ""; index++)
            {
                string name = names[index];
                if (IsHook(name) && now.ContainsKey(name))
                    found.Hooks["Lib" + name.Substring(3)] = Hash(folder, name);
                if (IsHook(name) || name.EndsWith(".dist-info/direct_url.json", StringComparison.Ordinal))
                    continue;
                if (!now.ContainsKey(name) || !before.ContainsKey(name))
                    found.Damage = name + (now.ContainsKey(name) ? " was added" : " was deleted");
                else if (index < before.Count && now[name] != before[name])
                {
                    known = known ?? ByName(File.Exists(hashes) ? File.ReadAllText(hashes) : "");
                    stale = before[name].StartsWith(name + "\t" + now[name].Split('\t')[1] + "\t", StringComparison.Ordinal) &&
                        known.ContainsKey(name) && known[name] == name + "\t" + Hash(folder, name);
                    found.Damage = stale ? "" : name + " was changed";
                }
            }
            found.Stale = stale && found.Damage == "";
            return found;
        }
    }
}
