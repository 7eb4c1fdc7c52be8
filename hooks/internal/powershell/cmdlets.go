package powershell

import (
	"maps"
	"slices"
	"strings"
	"sync"
)

// A cmdlet is what is known of one.
type cmdlet struct {
	name, aliases string
	// parameters lists first those that may be given by position, in their order, and then "|" and the others.
	// Each is its names with commas between them, and ends in = if it takes a value. It is "" if they do not matter.
	parameters string
}

const (
	ofItems   = " literalpath,lp,pspath= filter= include= exclude= force "
	ofContent = "path= value= |" + ofItems + "encoding= nonewline passthru asbytestream"
	ofEvery   = "erroraction,ea= warningaction,wa= informationaction,infa= progressaction= errorvariable,ev= " +
		"outvariable,ov= verbose,vb debug,db whatif,wi confirm,cf"
)

// reading lists the cmdlets that have no parameter by which they write a file.
// The script blocks that some of them run are the script's own.
var reading = []cmdlet{
	{"Get-ChildItem", "gci ls dir", "path= filter= | literalpath,lp,pspath= include= exclude= force recurse,s,r depth= " +
		"file,af directory,ad name"},
	{"Get-Item", "gi", "path= |" + ofItems},
	{"Get-Content", "gc cat type", "path= |" + ofItems + "raw totalcount,first,head= tail,last= readcount= encoding="},
	{"Resolve-Path", "rvpa", "path= | literalpath="},
	{"Test-Path", "", "path= | literalpath,lp="},
	{"Join-Path", "", "path= childpath= additionalchildpath= | resolve"},
	{"Set-Location", "sl cd chdir", "path= | literalpath,lp= passthru"},
	{"Push-Location", "pushd", "path= | literalpath,lp= passthru"},
	{"Select-Object", "select", "property= | expandproperty= unique"},
	{"Pop-Location", "popd", ""}, {"Get-Location", "gl pwd", ""}, {"Where-Object", "where ?", ""},
	{"ForEach-Object", "foreach %", ""}, {"Sort-Object", "sort", ""}, {"Write-Output", "echo write", ""},
	{"Start-Sleep", "sleep", ""}, {"Split-Path", "", ""}, {"Convert-Path", "cvpa", "path= | literalpath="},
	{"Select-String", "sls", ""}, {"Measure-Object", "measure", ""}, {"Group-Object", "group", ""},
	{"Compare-Object", "compare diff", ""}, {"Get-Unique", "gu", ""}, {"Format-Table", "ft", ""}, {"Format-List", "fl", ""},
	{"Format-Wide", "fw", ""}, {"Format-Hex", "fhx", ""}, {"Out-String", "", ""}, {"Out-Null", "", ""}, {"Out-Host", "oh", ""},
	{"Write-Host", "", ""}, {"Write-Warning", "", ""}, {"Write-Error", "", ""}, {"Write-Verbose", "", ""},
	{"ConvertFrom-Json", "", ""}, {"ConvertTo-Json", "", ""}, {"ConvertFrom-Csv", "", ""}, {"ConvertTo-Csv", "", ""},
	{"Import-Csv", "", ""}, {"Get-Date", "", ""}, {"Get-Command", "gcm", ""}, {"Get-Process", "gps ps", ""},
	{"Get-FileHash", "", ""}, {"Get-ItemProperty", "gp", ""}, {"Get-Member", "gm", ""}, {"Clear-Host", "cls clear", ""},
}

// changing lists the cmdlets that change files or run commands.
var changing = []cmdlet{
	{"Remove-Item", "ri rm del erase rd rmdir", "path= |" + ofItems + "recurse"},
	{"Copy-Item", "cpi cp copy", "path= destination= |" + ofItems + "recurse container passthru"},
	{"Move-Item", "mi mv move", "path= destination= |" + ofItems + "passthru"},
	{"Rename-Item", "rni ren", "path= newname= | literalpath,lp= force passthru"},
	{"New-Item", "ni", "path= | name= itemtype,type= value,target= force"},
	{"Set-Content", "sc", ofContent},
	{"Add-Content", "ac", ofContent},
	{"Clear-Content", "clc", "path= |" + ofItems},
	{"Out-File", "", "path,filepath= encoding= | literalpath,lp= append force noclobber width= nonewline inputobject="},
	{"Tee-Object", "tee", "path,filepath= | literalpath,lp= append encoding= inputobject="},
	{"Export-Csv", "epcsv", "path= delimiter= | literalpath,lp= append force noclobber notypeinformation encoding= inputobject="},
	{"Expand-Archive", "", "path= destinationpath= | literalpath= force passthru"},
	{"Invoke-Expression", "iex", "command= |"},
	{"Start-Process", "saps start", "filepath= argumentlist,args= | workingdirectory= wait nonewwindow,nnw passthru windowstyle="},
}

var cmdlets = sync.OnceValue(func() map[string]cmdlet {
	byName := map[string]cmdlet{}
	for _, one := range slices.Concat(reading, changing) {
		for name := range strings.FieldsSeq(strings.ToLower(one.name) + " " + one.aliases) {
			byName[name] = one
		}
	}
	return byName
})

// CmdletOf returns the full name of the cmdlet that a name or an alias stands for, or "".
func CmdletOf(name string) string {
	return cmdlets()[strings.TrimPrefix(strings.ToLower(name), `microsoft.powershell.management\`)].name
}

// OnlyReads reports whether a cmdlet, by its full name, writes no file itself.
func OnlyReads(name string) bool {
	return slices.ContainsFunc(reading, func(one cmdlet) bool { return one.name == name })
}

// MayBeProgram reports whether a name is a cmdlet's alias only on Windows, and elsewhere a program's.
func MayBeProgram(name string) bool {
	return listed("ls cat rm rmdir cp mv tee sort diff sleep ps", name)
}

// IsHarmless reports whether a method writes no file, whatever it is called on. Replace is not: a file has one too.
func IsHarmless(method string) bool {
	return listed(`tostring trim trimstart trimend split join substring tolower toupper contains startswith endswith
		indexof lastindexof padleft padright equals isnullorempty isnullorwhitespace round floor ceiling min max
		match matches ismatch escape exists readalltext readalllines readallbytes getfullpath getfilename getextension
		combine gettype containskey getenumerator adddays addhours addminutes`, method)
}

// Arguments are those of one call of a cmdlet, by each parameter's first name. A switch that is on has an empty Node.
type Arguments map[string]Node

// Has reports whether any of some parameters was given.
func (a Arguments) Has(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { _, has := a[name]; return has })
}

// Names lists the parameters that were given.
func (a Arguments) Names() []string { return slices.Sorted(maps.Keys(a)) }

// Bind gives a cmdlet's parameters their values, as PowerShell does. It fails on any that is not known.
func Bind(name string, words []Node) (bound Arguments, known bool) {
	positional, named, _ := strings.Cut(cmdlets()[strings.ToLower(name)].parameters, "|")
	bound = Arguments{}
	var loose []Node
	for i := 0; i < len(words); i++ {
		word := words[i]
		if word.Kind != Parameter {
			loose = append(loose, word)
			continue
		}
		parameter := findParameter(strings.ToLower(word.Text), positional+" "+named, ofEvery)
		switch takesValue := strings.HasSuffix(parameter, "="); {
		case parameter == "", takesValue && len(word.Parts) == 0 && i+1 == len(words):
			return nil, false
		case takesValue && len(word.Parts) == 0:
			i++
			bound[firstName(parameter)] = words[i]
		case takesValue:
			bound[firstName(parameter)] = word.Parts[0]
		case len(word.Parts) == 0 || word.Parts[0].Kind == Variable && word.Parts[0].Text == "true":
			bound[firstName(parameter)] = Node{}
		case word.Parts[0].Kind != Variable || word.Parts[0].Text != "false":
			return nil, false
		}
	}
	if slices.ContainsFunc(loose, func(word Node) bool { return word.Kind == Splat }) {
		return nil, false
	}
	for parameter := range strings.FieldsSeq(positional) {
		name := firstName(parameter)
		if isGiven := bound.Has(name) || name == "path" && bound.Has("literalpath"); !isGiven && len(loose) > 0 {
			bound[name], loose = loose[0], loose[1:]
		}
	}
	if len(loose) > 0 {
		return nil, false
	}
	return bound, true
}

func firstName(parameter string) string {
	return strings.Split(strings.TrimSuffix(parameter, "="), ",")[0]
}

// findParameter returns the parameter that a name or its start stands for, or "". A cmdlet's own come before the common ones.
func findParameter(typed, own, common string) string {
	for parameter := range strings.FieldsSeq(own + " " + common) {
		if slices.Contains(strings.Split(strings.TrimSuffix(parameter, "="), ","), typed) {
			return parameter
		}
	}
	for _, list := range []string{own, common} {
		matches := slices.DeleteFunc(strings.Fields(list), func(parameter string) bool {
			return !strings.Contains(","+parameter, ","+typed)
		})
		if len(matches) == 1 {
			return matches[0]
		} else if len(matches) > 1 {
			break
		}
	}
	return ""
}
