// Deleting a build, and finding the environments that stand on one. C# 5, as for Native.cs.
using System;
using System.Collections.Generic;
using System.IO;
using System.Runtime.InteropServices;
using System.Text.RegularExpressions;
using Microsoft.Win32.SafeHandles;
using ansible_collections.gpulab.stack.plugins.module_utils.Native;

//AssemblyReference -Type System.Text.RegularExpressions.Regex -CLR Core
//TypeAccelerator -Name GpulabPruning -TypeName Pruning

namespace ansible_collections.gpulab.stack.plugins.module_utils.Pruning
{
    public class Pruning
    {
        // What comes into a build after its manifest, and is nobody's work.
        static readonly Regex Caches = new Regex(@"^pkgs/|(^|/)__pycache__/[^/]+\.pyc(\.\d+)?$|\.gpulab$");
        static readonly Regex Packages = new Regex("^(Lib/site-packages|pkgs)/", RegexOptions.IgnoreCase);
        static readonly Regex Skipped = new Regex(
            @"^(Windows|Program Files.*|Microsoft|Packages|node_modules|pkgs|site-packages|Lib|__pycache__|\.git|\$Recycle\.Bin)$",
            RegexOptions.IgnoreCase);

        public long Freed;
        public Dictionary<string, bool> Foreign = new Dictionary<string, bool>(); // The outermost paths that are not gpulab's.
        Dictionary<string, string> own;
        readonly Dictionary<string, bool> ownFolders = new Dictionary<string, bool>();
        bool keepsPython;

        [DllImport("kernel32.dll", SetLastError = true)]
        static extern bool GetFileInformationByHandle(SafeFileHandle file, [Out] uint[] information);

        // A file with a hard link elsewhere is counted when its last link goes.
        static bool IsLastLink(FileSystemInfo file)
        {
            const int Fields = 13, NumberOfLinks = 10; // Of BY_HANDLE_FILE_INFORMATION.
            uint[] information = new uint[Fields];
            try
            {
                using (FileStream stream = new FileStream(file.FullName, FileMode.Open, FileAccess.Read, FileShare.ReadWrite | FileShare.Delete))
                    return GetFileInformationByHandle(stream.SafeFileHandle, information) && information[NumberOfLinks] == 1;
            }
            catch (SystemException) { return false; }
        }

        // Deletes the files that `listing` names, and the folders that this leaves empty.
        public static Pruning Clear(string folder, string listing, bool keepPython)
        {
            Pruning pruning = new Pruning { own = Tree.ByName(listing), keepsPython = keepPython };
            foreach (string name in pruning.own.Keys)
                for (int slash = name.IndexOf('/'); slash > 0; slash = name.IndexOf('/', slash + 1))
                    pruning.ownFolders[name.Substring(0, slash)] = true;
            if (Directory.Exists(folder))
                pruning.ClearFolder(Tree.Long(folder), "", null);
            return pruning;
        }

        // `outermost` is the first folder on the way here that is not gpulab's.
        void ClearFolder(DirectoryInfo folder, string prefix, string outermost)
        {
            foreach (FileSystemInfo entry in folder.GetFileSystemInfos())
            {
                string name = prefix + entry.Name;
                if (Tree.IsFolder(entry))
                    ClearFolder((DirectoryInfo)entry, name + "/", outermost ?? (ownFolders.ContainsKey(name) ? null : name));
                else if (!own.ContainsKey(name) && !Tree.IsHook(name) && !Caches.IsMatch(name))
                    Foreign[outermost ?? name] = true;
                else if (!keepsPython || Packages.IsMatch(name))
                    Freed += (IsLastLink(entry) ? 1 : 0) * Tree.Delete(entry);
            }
            if (folder.GetFileSystemInfos().Length == 0)
                Tree.Delete(folder);
        }

        // The folders with a pyvenv.cfg, outside the root. Shallow ones come first, for as long as the time lasts.
        public static string[] FindEnvironments(string[] places, string root, int seconds)
        {
            const int Deepest = 10;
            DateTime deadline = DateTime.UtcNow.AddSeconds(seconds);
            List<string> found = new List<string>(), waiting = new List<string>(places);
            for (int next = 0; next < waiting.Count && DateTime.UtcNow < deadline; next++)
            {
                string folder = waiting[next].TrimEnd('\\');
                if (folder.Equals(root, StringComparison.OrdinalIgnoreCase) || folder.Split('\\').Length > Deepest)
                    continue;
                try
                {
                    if (File.Exists(folder + "\\pyvenv.cfg"))
                        found.Add(folder);
                    foreach (DirectoryInfo inside in new DirectoryInfo(folder + "\\").GetDirectories())
                        if (Tree.IsFolder(inside) && !Skipped.IsMatch(inside.Name))
                            waiting.Add(inside.FullName);
                }
                catch (SystemException) { continue; } // It cannot be read, or its path is too long.
            }
            return found.ToArray();
        }
    }
}
